# Install the packages in "$@" on top of a node image.
if command -v apt-get >/dev/null; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    # Debian 13 moved the docker command into a package of its own.
    case " $* " in *" docker.io "*)
        if apt-cache show docker-cli 2>/dev/null | grep -q '^Version'; then set -- "$@" docker-cli; fi
    esac
    apt-get install --yes --no-install-recommends "$@"
    rm -f /var/cache/apt/archives/*.deb
else
    dnf install --assumeyes "$@"
fi
