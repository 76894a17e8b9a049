exports_files(glob(["*.sh"]))
