// A plugin that lets Yarn 2 and later run commands over a node_modules folder that it did not
// install. Yarn asks a linker where each dependency is, and its own linkers answer only from the
// state that their install left. This one looks where Node would.
module.exports = {
  name: "tidegate-linker",
  factory: (require) => {
    const { MessageName, ReportError, structUtils } = require("@yarnpkg/core");
    const { existsSync } = require("fs");
    const { dirname, join } = require("path");

    function findFrom(folder, name) {
      const place = join(folder, "node_modules", name);
      if (existsSync(place)) return place;
      return folder === "/" ? null : findFrom(dirname(folder), name);
    }

    class Linker {
      supportsPackage() {
        return true;
      }

      // Yarn asks only about a workspace's direct dependencies, to find their commands.
      async findPackageLocation(locator, { project }) {
        const own = project.tryWorkspaceByLocator(locator);
        if (own) return own.cwd;
        for (const workspace of project.workspaces) {
          const { dependencies } = project.storedPackages.get(workspace.anchoredLocator.locatorHash);
          for (const descriptor of dependencies.values()) {
            if (project.storedResolutions.get(descriptor.descriptorHash) !== locator.locatorHash) continue;
            const place = findFrom(workspace.cwd, structUtils.stringifyIdent(descriptor));
            if (place) return place;
          }
        }
        // As for a group that the build left out. Yarn 2 knows no way to skip a package.
        return join(project.cwd, "node_modules", structUtils.stringifyIdent(locator));
      }

      async findPackageLocator() {
        return null;
      }

      getCustomDataKey() {
        return "tidegate";
      }

      makeInstaller() {
        throw new ReportError(
          MessageName.UNNAMED,
          "The image's packages are installed already; `tidegate build` changes them",
        );
      }
    }

    return { linkers: [Linker] };
  },
};
