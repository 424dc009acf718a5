"""Six programs in plain NumPy. The benchmark runs each with only its import changed."""
