"""Simulates a small box of argon with OpenMM."""

import itertools

import openmm
from openmm import unit

ATOMS_PER_SIDE = 6
SPACING_NM = 0.4


def argon_box() -> openmm.System:
    system, force = openmm.System(), openmm.NonbondedForce()
    side = ATOMS_PER_SIDE * SPACING_NM
    system.setDefaultPeriodicBoxVectors((side, 0, 0), (0, side, 0), (0, 0, side))
    force.setNonbondedMethod(openmm.NonbondedForce.CutoffPeriodic)
    for _ in range(ATOMS_PER_SIDE**3):
        system.addParticle(39.9 * unit.amu)
        force.addParticle(0, 0.34 * unit.nanometer, 0.99 * unit.kilojoule_per_mole)
    system.addForce(force)
    return system


integrator = openmm.VerletIntegrator(2 * unit.femtoseconds)
context = openmm.Context(argon_box(), integrator, openmm.Platform.getPlatformByName("OpenCL"))
lattice = itertools.product(range(ATOMS_PER_SIDE), repeat=3)
context.setPositions([openmm.Vec3(*place) * SPACING_NM for place in lattice])
context.setVelocitiesToTemperature(120 * unit.kelvin, 1)
integrator.step(20)
energy = context.getState(energy=True).getPotentialEnergy()
print(f"Potential energy: {energy.value_in_unit(unit.kilojoule_per_mole):.1f} kJ/mol")
