#include "daemon/worker/loader.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

#include "daemon/base/system.h"

namespace atomburn {
namespace {

struct stat Status(const std::string& path) {
  struct stat status{};
  CheckCall(stat(path.c_str(), &status), path);
  return status;
}

// Many systems give each user a group of their own, and make new files writable by it.
bool IsOwnersPrivateGroup(const struct stat& status) {
  const passwd* user = getpwuid(status.st_uid);
  const group* team = getgrgid(status.st_gid);
  return user != nullptr && team != nullptr && team->gr_mem[0] == nullptr &&
         std::strcmp(user->pw_name, team->gr_name) == 0;
}

// A plugin runs with our rights, so whoever can replace it has them too.
void RefuseIfOthersCanWrite(const std::string& path, bool sticky_is_enough) {
  const struct stat status = Status(path);
  if (sticky_is_enough && (status.st_mode & S_ISVTX) != 0) return;
  if ((status.st_mode & S_IWOTH) != 0 ||
      ((status.st_mode & S_IWGRP) != 0 && !IsOwnersPrivateGroup(status))) {
    throw std::runtime_error(fmt::format("{0} is writable by others; run `chmod go-w {0}`", path));
  }
}

void RefuseIfAStrangerOwns(const std::string& path) {
  const uid_t owner = Status(path).st_uid;
  if (owner != 0 && owner != geteuid() && owner != Status(ProgramPath()).st_uid) {
    throw std::runtime_error(fmt::format(
        "{0} is writable by its owner, who is another user; run `chown root {0}`", path));
  }
}

}  // namespace

const AtomburnPlugin& LoadPlugin(const std::string& file) {
  const std::filesystem::path real = std::filesystem::canonical(file);
  for (const auto& path : {real, real.parent_path(), std::filesystem::path(file).parent_path()}) {
    RefuseIfOthersCanWrite(path, false);
    RefuseIfAStrangerOwns(path);
  }
  // Whoever can replace the program has our rights already.
  const std::string& trusted = ProgramPath();
  for (auto above = real.parent_path().parent_path();
       above != "/" && !trusted.starts_with(above.string() + "/"); above = above.parent_path()) {
    RefuseIfOthersCanWrite(above, true);
  }

  void* library = dlopen(real.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const auto* plugin = static_cast<const AtomburnPlugin*>(dlsym(library, "atomburn_plugin"));
  if (plugin == nullptr) throw std::runtime_error(file + " does not export atomburn_plugin");
  if (plugin->abi_version != ATOMBURN_ABI_VERSION) {
    throw std::runtime_error(fmt::format("{} has ABI version {}, not {}; rebuild it against {}",
                                         file, plugin->abi_version, ATOMBURN_ABI_VERSION,
                                         Installed("include/atomburn")));
  }
  return *plugin;
}

}  // namespace atomburn
