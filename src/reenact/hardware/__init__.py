"""Running a rehearsed episode on a real robot, and a simulated robot to try that on."""
