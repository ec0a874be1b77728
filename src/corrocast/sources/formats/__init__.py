"""Each format of file has a reader here, which gives its cells as a grid."""
