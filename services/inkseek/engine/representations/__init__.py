"""Ways to turn a picture into a vector. `registry` lists them."""
