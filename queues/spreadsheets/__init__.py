"""Reading and writing spreadsheets. Nothing here touches the database."""
