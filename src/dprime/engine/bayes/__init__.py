"""The sampler: a Gaussian approximation, coordinates whitened by it, and Hamiltonian Monte Carlo."""
