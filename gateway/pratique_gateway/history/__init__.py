"""One account of who was aboard, who was ill and what was ordered, which every figure reads."""
