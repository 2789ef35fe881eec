// Kernels that the build compiled. The executable needs no .krn file, and runs on whatever device it finds.
#include "particles.h"

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  constexpr int count = 1000, steps = 4;
  constexpr float seconds = 0.5f;
  const particles::World world{.gravity = -9.81f, .drag = 0.1f};
  std::vector<particles::Particle> cloud(count);
  for (int i = 0; i < count; ++i)
    cloud[i] = {.position = 100, .velocity = float(i) / 100};
  std::vector<particles::Particle> expected = cloud;

  krn::Queue queue;
  particles::advance(queue, {count}, cloud, world, seconds).wait();

  int wrong = 0;
  for (int i = 0; i < count; ++i) {
    auto &[position, velocity] = expected[i];
    for (int step = 0; step < steps; ++step) {
      velocity += (world.gravity - world.drag * velocity) * seconds / steps;
      position += velocity * seconds / steps;
    }
    wrong += !(std::abs(cloud[i].position - position) < 1e-3f && std::abs(cloud[i].velocity - velocity) < 1e-3f);
  }
  std::printf("%d particles moved, %d wrong\n", count, wrong);
  return wrong != 0;
}
