"""Any file: decoding, tables, writing and locks; and errors and progress on the terminal."""
