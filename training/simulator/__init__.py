"""Simulated auctions in the Blue Book's columns, priced by known effects."""

from training.simulator import effects
from training.simulator.catalogue import machine_models
from training.simulator.sales import simulate_sales

__all__ = ["effects", "machine_models", "simulate_sales"]
