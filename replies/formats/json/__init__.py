"""JSON: exports of help desks and chat apps, models' chats, and tables."""
