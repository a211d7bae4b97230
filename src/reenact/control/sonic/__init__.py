"""NVIDIA's SONIC: an encoder turns motion into a token, and a decoder turns token and state into actions."""
