"""OpenTofu's encryption of state and plans, with the passphrase in a variable."""

PASSPHRASE = "correct-horse-battery-staple"
PASSPHRASE_FLAG = f"-var=passphrase={PASSPHRASE}"
PASSPHRASE_VARIABLE = {"TF_VAR_passphrase": PASSPHRASE}

# The key is derived in every command, so it is the cheapest that OpenTofu allows.
ENCRYPTED = """
variable "passphrase" { sensitive = true }

terraform {
  encryption {
    key_provider "pbkdf2" "this" {
      passphrase    = var.passphrase
      iterations    = 200000
      hash_function = "sha256"
    }
    method "aes_gcm" "this" { keys = key_provider.pbkdf2.this }
    state { method = method.aes_gcm.this }
    plan { method = method.aes_gcm.this }
  }
}
"""
