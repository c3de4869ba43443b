"""Hammerprice beside its peers. Peers import this package from their own environments, so keep it empty."""
