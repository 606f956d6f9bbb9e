"""Find images by drawing."""
