// Turns commands and compilations into spans. A profile that cannot be written never fails the program.
#include "opencl/profile.h"

#include <algorithm>
#include <mutex>

namespace krn::opencl {
namespace {

struct Kind {
  cl_command_type type;
  const char *category, *name;
};

constexpr Kind Kinds[] = {
    {CL_COMMAND_NDRANGE_KERNEL, "launch", ""},
    {CL_COMMAND_TASK, "launch", ""},
    {CL_COMMAND_READ_BUFFER, "copy", "read buffer"},
    {CL_COMMAND_WRITE_BUFFER, "copy", "write buffer"},
    {CL_COMMAND_COPY_BUFFER, "copy", "copy buffer"},
    {CL_COMMAND_READ_BUFFER_RECT, "copy", "read rectangle"},
    {CL_COMMAND_WRITE_BUFFER_RECT, "copy", "write rectangle"},
    {CL_COMMAND_COPY_BUFFER_RECT, "copy", "copy rectangle"},
    {CL_COMMAND_READ_IMAGE, "copy", "read image"},
    {CL_COMMAND_WRITE_IMAGE, "copy", "write image"},
    {CL_COMMAND_COPY_IMAGE, "copy", "copy image"},
    {CL_COMMAND_COPY_IMAGE_TO_BUFFER, "copy", "copy image to buffer"},
    {CL_COMMAND_COPY_BUFFER_TO_IMAGE, "copy", "copy buffer to image"},
    {CL_COMMAND_FILL_BUFFER, "copy", "fill buffer"},
    {CL_COMMAND_FILL_IMAGE, "copy", "fill image"},
    {CL_COMMAND_MAP_BUFFER, "copy", "map buffer"},
    {CL_COMMAND_MAP_IMAGE, "copy", "map image"},
    {CL_COMMAND_UNMAP_MEM_OBJECT, "copy", "unmap"},
    {CL_COMMAND_MIGRATE_MEM_OBJECTS, "copy", "migrate"},
    {CL_COMMAND_SVM_MEMCPY, "copy", "copy shared memory"},
    {CL_COMMAND_SVM_MEMFILL, "copy", "fill shared memory"},
};

template <typename Write>
void tryWriting(Write write) {
  static std::once_flag hasTold;
  try {
    if (Profile *profile = Profile::requested())
      write(*profile);
  } catch (const std::exception &error) {
    std::call_once(hasTold, tellUser, error.what());
  }
}

} // namespace

unsigned addTrack(const std::string &name) {
  unsigned track = 0;
  tryWriting([&](Profile &profile) { track = profile.addTrack(name); });
  return track;
}

void recordCommand(unsigned track, const Task &task, cl_command_type type, Details details) {
  const Kind *kind = std::ranges::find(Kinds, type, &Kind::type);
  if (kind == std::end(Kinds))
    return;
  auto name = details.extract("name");
  Profile::Span span{track, kind->category, name ? name.mapped() : kind->name, {}, {}, std::move(details)};
  task.when(Task::Stage::Ended, [task, span = std::move(span)]() mutable {
    tryWriting([&](Profile &profile) {
      const Task::Times times = task.times();
      span.start = times.started;
      span.end = times.ended;
      if (task.failure())
        span.details["failure"] = messageOf(task.failure());
      profile.record(span);
    });
  });
}

void recordCompilation(const char *category, const std::string &name, std::chrono::steady_clock::time_point start,
                       Details details) {
  tryWriting([&](Profile &profile) {
    thread_local const unsigned track = profile.addTrack("compiler");
    profile.record({track, category, name, start, std::chrono::steady_clock::now(), std::move(details)});
  });
}

} // namespace krn::opencl
