import { API_HEADERS, ApiError, apiUrl } from './client';

/** By XMLHttpRequest, since `fetch` tells nothing of an upload's progress. */
export function sendFile<T>(
  path: string,
  file: File,
  signal: AbortSignal,
  onProgress: (bytes: number) => void,
) {
  return new Promise<T>((resolve, reject) => {
    const request = new XMLHttpRequest();
    const [route = '', query] = path.split('?');
    request.open(
      'POST',
      apiUrl(route, { ...Object.fromEntries(new URLSearchParams(query)), file: file.name }),
    );
    const headers = { ...API_HEADERS, 'Content-Type': 'application/octet-stream' };
    for (const [header, value] of Object.entries(headers)) request.setRequestHeader(header, value);
    request.responseType = 'json';
    request.upload.onprogress = ({ loaded }) => onProgress(loaded);
    request.onload = () =>
      request.status < 300
        ? resolve(request.response as T)
        : reject(ApiError.from(request.status, request.response));
    request.onerror = request.onabort = () =>
      reject(new ApiError('The upload was cut off. Check your connection, and try again.', 0, 'offline'));
    signal.addEventListener('abort', () => request.abort());
    request.send(file);
  });
}
