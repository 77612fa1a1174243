"""The paper's three baselines, which predict semantic masks and know nothing of objects."""
