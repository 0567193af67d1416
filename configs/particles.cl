// The kinetic energy of particles that are stored in bundles: the first number of LANES particles, then their
// second, and so on. One lane gives an array of structs, and many come close to a struct of arrays.
//
// LANES  particles in a bundle

typedef struct {
    float3 position, velocity, force;
    float mass, charge;
} Particle;

enum { POSITION = 0, VELOCITY = 3, FORCE = 6, MASS = 9, CHARGE = 10, NUMBERS = 11 };

size_t place(size_t particle, int number)
{
    return (particle / LANES * NUMBERS + number) * LANES + particle % LANES;
}

void store3(global float* bundles, size_t particle, int first, float3 value)
{
    bundles[place(particle, first)] = value.x;
    bundles[place(particle, first + 1)] = value.y;
    bundles[place(particle, first + 2)] = value.z;
}

kernel void pack(global float* bundles, global const Particle* particles)
{
    const size_t i = get_global_id(0);
    store3(bundles, i, POSITION, particles[i].position);
    store3(bundles, i, VELOCITY, particles[i].velocity);
    store3(bundles, i, FORCE, particles[i].force);
    bundles[place(i, MASS)] = particles[i].mass;
    bundles[place(i, CHARGE)] = particles[i].charge;
}

kernel void kinetic_energy(global float* energy, global const float* bundles, int n)
{
    const size_t i = get_global_id(0);
    if (i >= n)
        return;
    const float3 velocity =
        (float3)(bundles[place(i, VELOCITY)], bundles[place(i, VELOCITY + 1)], bundles[place(i, VELOCITY + 2)]);
    energy[i] = 0.5f * bundles[place(i, MASS)] * dot(velocity, velocity);
}
