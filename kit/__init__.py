"""The lab's loop on a real model: on Tinker, as a kit to download, and on this machine."""
