"""Hand-and-object clips, on a floating hand or on a standing robot."""
