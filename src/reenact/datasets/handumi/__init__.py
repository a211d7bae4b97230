"""HandUMI's raw recordings of two hand-held grippers."""
