from_file: a
