"""CoordEx's WalkGrab policy (github.com/Skevinci/coordex), from checkpoints that the user supplies."""
