"""The entry points that run in Pyodide."""
