# A throw-away cluster for each pipeline. The configuration needs no guard: `destroy` watches beside
# Terraform. Jobs share no disk, so state must be in a remote backend.
#
# Set these CI/CD variables: AWS_ROLE_ARN, AWS_REGION, and CLEANUP_ZIP_URL and CLEANUP_ZIP_SHA256
# for the static linux_amd64 zip.
stages: [test, destroy]

.terraform:
  image:
    name: hashicorp/terraform:1.15
    entrypoint: [""]
  id_tokens:
    AWS_ID_TOKEN:
      aud: sts.amazonaws.com
  variables:
    AWS_WEB_IDENTITY_TOKEN_FILE: /tmp/aws-id-token
    TF_VAR_name: ci-$CI_PIPELINE_ID
  before_script:
    - printf %s "$AWS_ID_TOKEN" > "$AWS_WEB_IDENTITY_TOKEN_FILE"
    - wget -q -O /tmp/cleanup.zip "$CLEANUP_ZIP_URL"
    - echo "$CLEANUP_ZIP_SHA256  /tmp/cleanup.zip" | sha256sum -c
    - unzip -q /tmp/cleanup.zip -d /tmp/cleanup
    - install /tmp/cleanup/terraform-provider-cleanup_v* /usr/local/bin/terraform-provider-cleanup
    - terraform-provider-cleanup install
    - terraform init -input=false
    - terraform workspace select -or-create "$TF_VAR_name"

test:
  extends: .terraform
  stage: test
  script:
    - terraform apply -input=false -auto-approve
    - ./run-tests.sh

# A job of its own, since `after_script` is cut off after five minutes.
destroy:
  extends: .terraform
  stage: destroy
  when: always
  timeout: 90m
  script:
    - terraform-provider-cleanup destroy -- -auto-approve
