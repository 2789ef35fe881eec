// Integrates 4 / (1 + x * x) over many processes, one for each device. Run it as `mpirun -n 2 mpi_ranks`.
// The ranks of a machine share the kernel cache, so the first compiles and the others load its result.

#include <krn/krn.h>

#include <mpi.h>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <numeric>

constexpr const char *Source = R"(
kernel void integrate(global double *areas, double from, double step) {
  double x = from + (get_global_id(0) + 0.5) * step;
  areas[get_global_id(0)] = step * 4 / (1 + x * x);
})";

/// Deals out the machine's devices of the best kind.
static krn::Device deviceFor(int localRank) {
  std::vector<krn::Device> devices = krn::Device::all();
  krn::DeviceType best = krn::Device::best().info().type;
  std::erase_if(devices, [&](const krn::Device &device) { return device.info().type != best; });
  return devices[localRank % devices.size()];
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  MPI_Comm machine{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int rank = 0, ranks = 0, localRank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_rank(machine, &localRank);

  constexpr size_t Strips = 1 << 18;
  krn::Queue queue(deviceFor(localRank));
  std::vector<double> areas(Strips);
  if (localRank != 0)
    MPI_Barrier(machine);
  krn::Kernel integrate = queue.compile(Source).kernel("integrate");
  krn::Event done = queue.launch(integrate, {Strips}, areas, double(rank) / ranks, 1.0 / ranks / Strips);
  if (localRank == 0)
    MPI_Barrier(machine);
  done.wait();

  double part = std::accumulate(areas.begin(), areas.end(), 0.0), whole = 0;
  MPI_Allreduce(&part, &whole, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    std::printf("%d ranks make it %.9f\n", ranks, whole);
  MPI_Finalize();
  return std::abs(whole - std::numbers::pi) > 1e-9;
}
