"""The pages of the site: one module, and one Flask blueprint, for each part."""
