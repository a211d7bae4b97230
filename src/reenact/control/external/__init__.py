"""A controller in another process, which takes us for a real G1; and our own controllers, served that way."""
