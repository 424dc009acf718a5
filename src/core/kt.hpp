#pragma once
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>
inline std::int64_t kenv(const char* name, std::int64_t usual) {
  const char* t = std::getenv(name);
  return t && *t ? std::atoll(t) : usual;
}
inline double know() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
struct KLog {
  std::vector<std::pair<const char*, double>> all;
  const char* path = std::getenv("KTRACE");
  KLog() {
    if (path) {
      all.resize(400000);
      all.clear();
    }
  }
  ~KLog() {
    if (!path) return;
    FILE* f = std::fopen(path, "w");
    for (auto& [n, t] : all) std::fprintf(f, "%.9f %s\n", t, n);
    std::fclose(f);
  }
};
inline KLog klog;
inline void kt(const char* name, double t = 0) {
  if (klog.path && klog.all.size() < 400000) klog.all.emplace_back(name, t ? t : know());
}
