"""The methods and results as a paper would state them, with their references."""
