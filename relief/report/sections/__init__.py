"""Each function returns the blocks for one topic. Every sentence about a result is derived from that result."""
