"""The mathematics of GSLSF: arrays in, arrays out."""
