import type { Rule } from '../diagnosis/rule.js';

function certificateRemedy(subject: string): string {
  if (subject.includes('expired'))
    return 'Check the clocks, and renew the certificate (with kubeadm: kubeadm certs check-expiration).';
  if (subject.includes('valid for')) return "Use a name that is in the server's certificate, or add this one to it.";
  return "Give the kubeconfig the certificate authority of the server that it names; it may be another cluster's. Do not turn verification off.";
}

export const connectionFailed = {
  name: 'connection-failed',
  summary: 'The server cannot be reached, or its certificate is refused',
  about:
    'No request gets as far as authentication, so neither credentials nor RBAC are the cause. If the log later shows the program at work, this is only a note.',
  signals: {
    x509: ({ subject }) => ({
      message: `TLS verification fails (x509): ${subject}.`,
      remedy: certificateRemedy(subject),
    }),
    unreachable: ({ subject }) => ({
      message: `The API server cannot be reached: ${subject}.`,
      remedy: "Check that it runs, and that the kubeconfig's server is right from where this program runs.",
    }),
  },
} satisfies Rule;
