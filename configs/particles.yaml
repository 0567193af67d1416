# The layout of the data is the parameter. It shows an untimed step and a buffer of structs.
version: 1

variables:
  n: 2**22

parameters:
  LANES: [1, 4, 32, 1024]
  block: [128, 256]

arguments:
  energy: {type: float, shape: [n], role: output}
  particles:
    type: struct
    shape: [n]
    fill: normal                  # for each field that has no fill of its own
    fields:
      position: {type: float3}
      velocity: {type: float3}
      force: {type: float3}
      mass: {type: float, fill: {uniform: [1, 2]}}
      charge: {type: float}
  bundles: {type: float, shape: ["11 * round_up(n, LANES)"], role: scratch}
  count: {type: int, value: n}

kernels:
  # The application would keep its particles in the winning layout, and so never pays for this.
  - {source: particles.cl, name: pack, timed: false, args: [bundles, particles], global: [n]}
  - {source: particles.cl, name: kinetic_energy, args: [energy, bundles, count], global: [n], local: [block]}

verify:
  expected:
    energy: 0.5 * particles[i].mass * sum(v * v for v in particles[i].velocity)
