"""The sampler's progress bar."""

from dprime.progress import progress_bar as progress_bar
