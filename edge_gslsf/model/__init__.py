"""What a point has learnt: a classifier, a baseline, and the file that holds them."""
