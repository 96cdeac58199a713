import express from "express";

const MOST_ITEMS = 1000;

export const app = express().post("/orders", express.json(), (request, response) => {
  response.sendStatus(request.body.count <= MOST_ITEMS ? 201 : 400);
});
