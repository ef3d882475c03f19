name: Set up terraform-provider-cleanup
description: >-
  Downloads a release, checks its SHA-256 checksum, puts the command on PATH, and installs the
  provider where Terraform and OpenTofu find it.

inputs:
  version:
    description: The release to install, such as 1.2.3. By default, the version of this action.
    default: ""
  sha256:
    description: >-
      The checksum that this platform's zip must have. By default, the one in the release's
      SHA256SUMS file.
    default: ""
  download-url:
    description: >-
      The URL of a folder that holds the release's files. By default, the GitHub release in this
      action's repository.
    default: ""

outputs:
  version:
    description: The version that was installed.
    value: ${{ steps.install.outputs.version }}

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      # Inputs reach the script as variables, so that the shell never runs their text.
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/scripts/install_release.sh"
