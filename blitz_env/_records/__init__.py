"""The file format of match records."""
