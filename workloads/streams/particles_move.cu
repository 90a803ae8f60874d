// Stresses an array of structs, updated in place: every store writes a few words of each sector.
struct Particle {
    float x, y, z, vx, vy, vz, mass;
};

extern "C" __global__ void particles_move(Particle* particles, int n, float dt)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    Particle& p = particles[i];
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    p.z += p.vz * dt;
}
