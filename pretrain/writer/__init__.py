"""The Writer: replies to a policy's cases, as a careless team would write them, or a careful one."""
