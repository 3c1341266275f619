"""The lesson's charts, tables and forms, as markup."""
