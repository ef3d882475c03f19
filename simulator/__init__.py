"""A strict AWS on a loopback port. README.md describes the interface."""

from simulator.calls import Call, CallLog
from simulator.process import Simulator
from simulator.seed import Balancer, Cluster, NodeGroup, Stack
from simulator.settings import Settings

__all__ = ["Balancer", "Call", "CallLog", "Cluster", "NodeGroup", "Settings", "Simulator", "Stack"]
