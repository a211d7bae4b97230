"""Tracking more closely than in real time, by trying the future on private copies of the simulation."""
