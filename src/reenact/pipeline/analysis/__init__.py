"""Reading results: audits, comparisons, probes and verification."""
