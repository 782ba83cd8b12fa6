"""Small trees with two-way tests, for tables of words."""
