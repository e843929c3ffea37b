/** Where a response redirects to, if it does. */
export function redirectOf(response: Response, from: URL): URL | undefined {
  const location = [301, 302, 303, 307, 308].includes(response.status) ? response.headers.get('location') : null;
  return location === null ? undefined : new URL(location, from);
}

/** Whether a redirect is followed by a GET with no body, as in a browser. */
export function redirectsToGet({ status }: Response, method: string | undefined): boolean {
  return status === 303 || (status < 303 && method === 'POST');
}
