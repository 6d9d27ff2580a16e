import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  build: {
    emptyOutDir: true,
    // The server's content security policy refuses fonts inlined as `data:` addresses.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
  },
  server: {
    // The server compares Origin with Host, so the browser's Host must reach it.
    proxy: { '/api/': { target: process.env.ERRAND_URL ?? 'http://127.0.0.1:8080', changeOrigin: false } },
  },
});
