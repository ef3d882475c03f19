# A throw-away cluster for each pipeline. The configuration needs no guard: `destroy` watches beside
# Terraform. Jobs share no disk, so state must be in a remote backend.
#
# Set these CI/CD variables: AWS_ROLE_ARN, AWS_REGION, DEPLOY_ROLE_ARN, and CLEANUP_ZIP_URL and
# CLEANUP_ZIP_SHA256 for the static linux_amd64 zip.
#
# Jobs sign in as AWS_ROLE_ARN. The configuration then assumes a role whose ARN it computes, which a
# plan does not show, so DEPLOY_ROLE_ARN gives `destroy` the same one.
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

# A job of its own, since `after_script` is cut off after five minutes. If it fails or is killed,
# retry this job: a new pipeline has its own workspace, and leaves this cluster standing.
destroy:
  extends: .terraform
  stage: destroy
  when: always
  timeout: 90m
  script:
    - >-
      terraform-provider-cleanup destroy -auto-approve --role-arn "$DEPLOY_ROLE_ARN"
      --forget-kubernetes --also-remove node_groups --report-path cleanup-report.json
  # Only the report. Any before-prune-*.tfstate.backup beside it holds state's secrets.
  artifacts:
    when: always
    paths: [cleanup-report.json]
